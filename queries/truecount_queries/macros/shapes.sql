{# The JSON bodies of the working rows that SQL reads or writes. Money is exact text in them. #}
{% set money = 'Nullable(Decimal(38, 12))' %}
{% set rate = 'Decimal(38, 18)' %}
{% set count = 'Nullable(Int64)' %}
{% set about = 'Map(String, String)' %}
{% set mark = 'Tuple(place String, source String, evaluation String, grader String, outcome String,
    reason String, revision String, note String)' %}

{% set shapes = {
    'mention': {
        'witness': 'String', 'place': 'String', 'input_tokens': count, 'output_tokens': count,
        'start': 'Int64', 'end': 'Int64',
    },
    'identity': {'called': 'Bool', 'shared': 'Bool'},
    'sighting': {
        'form': 'String', 'start': 'Int64', 'trace_id': 'String', 'span_id': 'String', 'error': 'Bool',
        'graders': 'Bool', 'shared_id': 'Bool', 'hint': 'String', 'service': 'String', 'about': about,
        'usage': 'Tuple(response_id String, request_model String, response_model String, garbled Bool,
            input_tokens ' ~ count ~ ', output_tokens ' ~ count ~ ', cache_read_tokens ' ~ count ~ ',
            cache_write_tokens ' ~ count ~ ', stated_cost ' ~ money ~ ', reported_cost ' ~ money ~ ')',
        'card': 'Tuple(origin String, model String, tiers Array(Tuple(above Int64, input ' ~ rate ~ ',
            output ' ~ rate ~ ', cache_read ' ~ rate ~ ', cache_write ' ~ rate ~ ',
            per_thousand_calls ' ~ rate ~ ')))',
    },
    'grade': {
        'id': 'String', 'time': 'Int64', 'source': 'String', 'basis': 'String', 'evaluation': 'String',
        'grader': 'String', 'revision': 'String', 'outcome': 'String', 'reason': 'String', 'model': 'String',
        'service': 'String', 'about': about, 'stated_cost': money, 'grader_cost': money, 'named': 'String',
        'span_about': about, 'span_cost': money,
    },
    'episode': {'calls': 'Array(String)'},
    'nesting': {'place': 'String'},
    'subject': {
        'role': 'String', 'start': 'Int64', 'service': 'String', 'model': 'String', 'about': about,
        'own_service': 'String', 'own_model': 'String', 'size': 'Int64', 'calls': 'Int64',
        'failed_calls': 'Int64', 'input_tokens': count, 'output_tokens': count, 'cost': money,
        'own_cost': money, 'cost_origin': 'String', 'priced_as': 'String', 'grader_cost': 'Decimal(38, 12)',
        'marks': 'Array(' ~ mark ~ ')', 'hint': 'String', 'shared_id': 'Bool', 'response_id': 'String',
        'trace_id': 'String', 'span_id': 'String', 'named': 'String',
    },
} %}

{% macro shape(kind, fields=none) -%}
    'Tuple({% for name in fields or shapes[kind] %}`{{ name }}` {{ shapes[kind][name] | replace('\n', '') }}{{ ', ' if not loop.last }}{% endfor %})'
{%- endmacro %}
