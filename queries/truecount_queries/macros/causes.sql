{# What a reader may see of a grade's own words.

   Each text is masked by itself. Learning templates from many would make a cluster depend on their order.
   The engine's patterns cannot look around, so they use \B, for which a mask has to count as a letter.
   While they work, a mask is therefore `_`, an underscore is \x01, and an apostrophe inside a word is \x04. #}

{% set hangul = '[\\x{ac00}-\\x{d7a3}]' %}
{% set letter = '\\pM\\p{Latin}\\p{Cyrillic}\\p{Greek}\\p{Arabic}\\p{Hebrew}\\p{Devanagari}' %}
{% set quotes = [('\\x22', '\\x22'), ('\\x27', '\\x27'), ('\\x60', '\\x60'), ('\\x{201c}', '\\x{201d}'),
    ('\\x{2018}', '\\x{2019}'), ('\\x{300c}', '\\x{300d}'), ('\\x{300e}', '\\x{300f}'), ('\\xab', '\\xbb'),
    ('\\x{201e}', '\\x{201c}')] %}
{% set secret = '(?i:pass(?:word|wd|phrase)|secret|(?:api|access|private)[_\\x01 -]?key)[\\x22\\x27]? ?[:=] ?[\\x22\\x27]?' %}

{% macro _replaced(text, pattern, by) -%}
    replaceRegexpAll({{ text }}, $re${{ pattern }}$re$, '{{ by }}')
{%- endmacro %}

{% macro _encoded(text) -%}
    {{ _replaced("replaceAll(replaceAll(%s, '_', '\\x01'), '<*>', '_')" % text,
        '([A-Za-z\\xc0-\\x{24f})])\\x27([a-z\\xc0-\\x{24f}])', '\\\\1\\x04\\\\2') }}
{%- endmacro %}

{% macro _decoded(text) -%}
    translate(replaceAll({{ text }}, '_', '<*>'), '\x01\x04', '_\x27')
{%- endmacro %}

{# A quotation that is never closed was cut short, and runs to the end. #}
{% macro _quotation() -%}
    (?:{% for open, close in quotes %}{{ open }}(?:[^{{ close }}\\]|\\.?|{{ close }}\b)*(?:{{ close }}|$){{ '|' if not loop.last }}{% endfor %})
{%- endmacro %}

{# Chinese, Japanese and Thai put no space between words, so their quotations are never taken for one word. #}
{% macro _quoted_word() -%}
    (?:{% for open, close in quotes %}{{ open }}[^{{ close }} \x{e00}-\x{e7f}\x{3040}-\x{9fff}]*(?:{{ close }}\B|$){{ '|' if not loop.last }}{% endfor %})
{%- endmacro %}

{# An error's message tells failures apart. So does one word, often a tool's or a field's name. Each match is put
   between \x02 and \x03, with nothing in between unless it stays. A Korean particle varies with what it follows. #}
{% macro _without_quotations(text) -%}
    {% set message = '[\\x22\\x27](?:error|message|msg|detail|reason)[\\x22\\x27]: ?' ~ _quotation() %}
    {% set pattern = '(%s|\\B%s)|\\B%s%s*' % (message, _quoted_word(), _quotation(), hangul) %}
    {{ _replaced("replaceAll(%s, '\\x02\\x03', '_')" % _replaced(text, pattern, '\\x02\\\\1\\x03'), '[\\x02\\x03]', '') }}
{%- endmacro %}

{# The words with a digit or an @, and URLs. Not \pL, which would take a whole Chinese sentence for one word. #}
{% macro _without_values(text) -%}
    {% set joint = '[.,:/=?&~]' %}
    {% set part = '(?:[\\p{Nd}A-Za-z\\x01\\xc0-\\x{24f}@#$%+-]|' ~ joint ~ '+[\\p{Nd}A-Za-z])' %}
    {% set address = '[%s\\x01\\x04.-]*[@\\x{ff20}](?:\\.?[%s])*' % (letter, letter) %}
    {% set varying = '(?:%s*\\p{Nd}|%s|%s*://%s*[\\p{Nd}A-Za-z])' % (joint, address, joint, joint) %}
    {% set eastern_address = '[\\x{4e00}-\\x{d7a3}]+@[\\pL\\p{Nd}\\x01.-]*[\\pL\\p{Nd}\\x01]' %}
    {{ _replaced(text, '(?:%s|%s*%s%s*)%s*' % (eastern_address, part, varying, part, hangul), '_') }}
{%- endmacro %}

{# Why a decision failed, with what varies from one failure to the next masked as <*>, in about 200 characters.
   A cause is its own cause, so a recount gives the same one after the explanation has expired. #}
{% macro cause_of(explanation) -%}
    {% set spaced = _replaced('leftUTF8(toValidUTF8(cause_text), 4096)', '[\\x00-\\x20\\x85\\pZ]+', ' ') %}
    {% set encoded = _encoded('trimBoth(leftUTF8(trimBoth(%s), 1000))' % spaced) %}
    {% set masked = _replaced(_without_values(_without_quotations(encoded)), '(%s)[A-Za-z][^ \\x22\\x27]*' % secret, '\\\\1_') %}
    arrayStringConcat(
        {# Masks and the cut can pair the quotes that are left anew. The cause then ends before the first of them. #}
        arrayMap(cause_text -> if({{ _without_quotations(_encoded('cause_text')) }} = {{ _encoded('cause_text') }}, cause_text,
            trimLeft(replaceRegexpOne(cause_text, $re$ ?[{{ quotes | map('first') | join }}].*$re$, ' ...'))),
        arrayMap(cause_text -> if(lengthUTF8(cause_text) <= 200, cause_text,
            replaceRegexpOne(leftUTF8(cause_text, 200), ' [^ ]*$', '') || ' ...'),
        arrayMap(cause_text -> {{ _decoded(_replaced(masked, '_(?:[,; ]+_)+', '_')) }},
        arrayFilter(cause_text -> cause_text != '', [CAST({{ explanation }}, 'String')])))))
{%- endmacro %}

{# A `reason` with its personal data and secrets masked as <*>. Unlike a cause it keeps codes such as http_404. #}
{% macro redacted(reason) -%}
    {% set shapes = [
        '[\\pL\\pN._%+\\x27-]+(?:[@\\x{ff20}]|%40)[\\pL\\pN-]+(?:\\.[\\pL\\pN-]+)+',
        '\\b[A-Z]{2}\\d\\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\\b',
        '\\b(?:[A-Z]{2} ?\\d\\d ?\\d\\d ?\\d\\d ?[A-D]|[MSRGD](?:\\d{8}|\\d{3}[A-Z]\\d{4}))\\b',
        '\\b(?:(?:sk|[pr]k_(?:live|test)|gsk|xai|hf|gh[pousr]|github_pat|glpat|xox[a-z]|whsec|npm|pypi|SG|ya29)[-_.]'
            ~ '|AKIA|ASIA|AIza|eyJ)[\\w.-]{10,}',
        '[A-Za-z0-9+]{32,}={0,2}|-----BEGIN .*',
        '[+(]*\\p{Nd}(?:[ ()./_\\x{2010}-\\x{2015}\\x{2212}\\x{3161}\\x{ff0d}-]{0,3}\\p{Nd}){8,}',
    ] %}
    {% set named = '(%s|(?i:bearer) |(?i:token=|(?:cvv|cvc|\\bpin)[:=] ?))[^ \\x22\\x27]+|(://)[^ /:@]*:[^ /@]+' % secret %}
    arrayStringConcat(arrayMap(
        reason_text -> {{ _replaced(_replaced('reason_text', named, '\\\\1\\\\2<*>'), shapes | join('|'), '<*>') }},
        arrayFilter(reason_text -> reason_text != '', [toValidUTF8(CAST({{ reason }}, 'String'))])))
{%- endmacro %}
