{% from 'books/statements/sql/hashes.sql' import label_hash %}
ALTER TABLE statement_lines UPDATE value = '', erased = true WHERE {{ label_hash('toString(key)', 'value') }} = {hash:UInt64}
SETTINGS mutations_sync = 1
