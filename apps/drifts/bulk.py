"""Insert a scan's many rows. `bulk_create` builds SQL for each value, which takes longer than judging the policies."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import connection, models


def insert(model: type[models.Model], rows: Sequence[Mapping[str, Any]], *, skip_existing: bool = False) -> None:
    """A row has a value for each column, under the field's `attname`. The database numbers the rows."""
    if not rows:
        return
    fields = [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    columns = [_column(field, [row[field.attname] for row in rows]) for field in fields]
    table, *names = map(connection.ops.quote_name, (model._meta.db_table, *(str(field.column) for field in fields)))
    sql = f"INSERT INTO {table} ({', '.join(names)}) VALUES ({', '.join(['%s'] * len(names))})"
    with connection.cursor() as cursor:
        cursor.executemany(f"{sql} ON CONFLICT DO NOTHING" if skip_existing else sql, list(zip(*columns, strict=True)))


def _column(field: "models.Field[Any, Any]", values: list[Any]) -> list[Any]:
    """Text, numbers and booleans are the same to every driver."""
    if not isinstance(field, models.DateTimeField | models.JSONField):
        return values
    # Most rows share their times and their JSON.
    texts = list(map(repr, values))
    distinct = dict(zip(texts, values, strict=True))
    prepared = {text: field.get_db_prep_save(value, connection) for text, value in distinct.items()}
    return [prepared[text] for text in texts]
