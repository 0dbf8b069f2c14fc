from sdk.source.files import ROOT, manual, programs

for files in (programs, manual):
    for name, text in files().items():
        (ROOT / name).write_text(text, "utf-8")
