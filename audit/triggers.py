"""Makes the database itself refuse every change to the log but the erasure of a payload."""

from typing import Any

from django.db import connection

_APPEND_ONLY = """
CREATE OR REPLACE FUNCTION koinon_append_only() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'UPDATE' AND to_jsonb(NEW) = to_jsonb(OLD) || '{"payload": "", "salt": ""}' THEN
        RETURN NEW;
    END IF;
    RAISE EXCEPTION 'The log is append-only';
END $$;

CREATE OR REPLACE TRIGGER append_only BEFORE UPDATE OR DELETE ON audit_entry
FOR EACH ROW EXECUTE FUNCTION koinon_append_only();
"""


def install(**_: Any) -> None:
    if "audit_entry" in connection.introspection.table_names():
        with connection.cursor() as cursor:
            cursor.execute(_APPEND_ONLY)
