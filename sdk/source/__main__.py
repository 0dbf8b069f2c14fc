from sdk.source.files import ROOT, generated

for name, text in generated().items():
    (ROOT / name).write_text(text, "utf-8")
