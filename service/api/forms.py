"""Reading a request's fields, from its URL and its form, into a pydantic model.

FastAPI's own form binding would break four promises. It reads the body before a key's role is
checked, writes uploads of over 1 MB to disk, drops a last part that is cut off without a word, and
refuses a field of over 1 MB, as `items` may be.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from typing import Annotated, Any, BinaryIO, get_origin

from fastapi import Request
from pydantic import PlainValidator, WithJsonSchema
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser

from service.domain import limits
from service.domain.errors import RefusalError, TooLargeError
from service.domain.fields import Fields

MULTIPART = "multipart/form-data"
URL_ENCODED = "application/x-www-form-urlencoded"
LIST_BYTES = 16 * limits.MIB  # enough for `items`, with the most metadata for the most images
LISTS = ("items", "table")  # the fields that may be that long


def _file_of(value: object) -> BinaryIO:
    if not isinstance(value, UploadFile):
        raise ValueError("send it as a file, with a file name, as curl's -F image=@crop.jpg does")
    return value.file


File = Annotated[
    BinaryIO, PlainValidator(_file_of), WithJsonSchema({"type": "string", "format": "binary"})
]


def read_url[Form: Fields](request: Request, kind: type[Form]) -> Form:
    if int(request.headers.get("content-length", 0)) or "transfer-encoding" in request.headers:
        raise RefusalError("this call takes no body: put its fields in the URL")
    return _validate(kind, request.query_params.multi_items())


@asynccontextmanager
async def read_form[Form: Fields](request: Request, kind: type[Form]) -> AsyncIterator[Form]:
    """The form's files stay open for as long as the context does."""
    form = await _parse(request)
    try:
        pairs: list[tuple[str, Any]] = [*request.query_params.multi_items()]
        for name, value in form.multi_items():
            as_text = (
                isinstance(value, UploadFile) and name != "image" and name in kind.model_fields
            )
            pairs.append((name, await _text_of(name, value) if as_text else value))
        yield _validate(kind, pairs)
    finally:
        await form.close()


def too_many_images(limit: int) -> RefusalError:
    return TooLargeError(f"image: too many; the limit is {limit} in one request")


def documented_form(kind: type[Fields]) -> dict[str, Any]:
    schema = _schema(kind)
    lists = [name for name, field in schema["properties"].items() if field["type"] == "array"]
    repeated = {name: {"style": "form", "explode": True} for name in lists if name != "image"}
    content = {MULTIPART: {"schema": schema, "encoding": repeated}}
    return {"requestBody": {"required": True, "content": content}}


def documented_url(kind: type[Fields]) -> dict[str, Any]:
    fields = _schema(kind)["properties"].items()
    return {
        "parameters": [
            {"name": name, "in": "query", "description": field["description"], "schema": field}
            for name, field in fields
        ]
    }


class _WholeBodyParser(MultiPartParser):
    """Starlette's own drops a last part that is cut off, without a word."""

    ended = False
    spool_max_size = limits.BODY_BYTES  # no upload touches the disk

    def on_end(self) -> None:
        self.ended = True


async def _parse(request: Request) -> FormData:
    content_type = request.headers.get("content-type", URL_ENCODED).lower()
    if content_type.startswith(URL_ENCODED):
        return await request.form(max_fields=limits.FIELDS)
    if not content_type.startswith(MULTIPART):
        raise HTTPException(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, f"Content-Type: send {MULTIPART}")
    parser = _WholeBodyParser(
        request.headers,
        request.stream(),
        max_files=limits.IMAGES + 1,
        max_fields=limits.FIELDS,
        max_part_size=LIST_BYTES,
    )
    try:
        form = await parser.parse()
    except MultiPartException as error:
        if error.message.startswith("Too many files"):
            raise too_many_images(limits.IMAGES) from None
        raise HTTPException(HTTPStatus.BAD_REQUEST, error.message) from None
    if not parser.ended:
        await form.close()
        raise HTTPException(HTTPStatus.BAD_REQUEST, "the body ends before its last boundary")
    return form


async def _text_of(name: str, upload: Any) -> str:
    """Some clients send every part as a file, and `-F items=@items.json` does."""
    _check_length(name, upload.size)
    try:
        return str(await upload.read(), "utf-8-sig")
    except UnicodeDecodeError:
        raise RefusalError(f"{name}: not UTF-8 text") from None


def _check_length(name: str, length: int) -> None:
    """Before anything parses the text."""
    if length > (limit := LIST_BYTES if name in LISTS else limits.FIELD_BYTES):
        raise TooLargeError(
            f"{name[:64]}: larger than the limit of {limit // 1024:,} KiB for a field"
        )


def _validate[Form: Fields](kind: type[Form], pairs: list[tuple[str, Any]]) -> Form:
    values: dict[str, Any] = {}
    for name, value in pairs:
        field = kind.model_fields.get(name)
        _check_length(name, len(value) if isinstance(value, str) else 0)
        if value == "" and kind.blank_is_absent:  # as a browser sends a field left blank
            continue
        if field and get_origin(field.annotation) is list:
            values.setdefault(name, []).append(value)
        elif field and values.get(name, value) != value:
            raise RefusalError(f"{name}: given twice, with different values")
        else:
            values[name] = value
    return kind.checked(values)


def _schema(kind: type[Fields]) -> dict[str, Any]:
    """As a form carries it: there is no null, and a box or an object is text."""
    schema = kind.model_json_schema()
    named = schema.pop("$defs", {})
    for field in schema["properties"].values():
        field |= named.get(field.pop("$ref", "").rpartition("/")[2], {})
        field |= field.pop("anyOf", [{}])[0]
        if field["type"] == "object" or "prefixItems" in field:
            description = field["description"]
            field.clear()
            field |= {"type": "string", "description": description, "default": None}
        if field.get("default", ...) is None:  # or the docs page would send made-up values
            del field["default"]
            field["example"] = ""
    return schema
