"""What OpenAI's two wire formats share: errors, the model list, functions and attachments."""

import json
from collections.abc import Iterator, Sequence

from sim.provider import media
from sim.provider.fields import Fields
from sim.provider.formats import read_schema
from sim.provider.models import LOW_TO_MAX, Model
from sim.provider.rejection import Rejection, Wording, invalid
from sim.provider.reply import Reply
from sim.provider.script import Call, Json
from sim.provider.seen import Seen
from sim.provider.tools import refuse_schema, schema_problems, subschemas, tool_name
from sim.provider.wire import Wire

FORMATS = ("text", "json_object", "json_schema")
FORMAT_FIELDS = "name description schema strict"
EFFORTS = ("none", "minimal", *LOW_TO_MAX)
IMAGE_DETAILS = ("auto", "low", "high", "original")
NAME_PATTERN = "[a-zA-Z0-9_-]{1,64}"

WORDINGS = {
    "no_key": Wording("You didn't provide an API key.", 401),
    "auth": Wording("Incorrect API key provided.", 401, "invalid_api_key"),
    "not_found": Wording("The model `{model}` does not exist or you do not have access to it.", 404, "model_not_found"),
    "rate_limit": Wording("Rate limit reached on requests per min (RPM).", 429, "rate_limit_exceeded"),
    "quota": Wording("You exceeded your current quota, please check your plan.", 429, "insufficient_quota"),
    "overloaded": Wording("The engine is currently overloaded, please try again later.", 503),
    "server": Wording("The server had an error while processing your request.", 500),
    "invalid": Wording("Invalid request."),
    "unknown_field": Wording("Unknown parameter: '{path}'.", code="unknown_parameter"),
    "unsupported_field": Wording(
        "Unsupported parameter: '{path}' is not supported with this model.{advice}", code="unsupported_parameter"
    ),
    "missing_field": Wording("Missing required parameter: '{path}'.", code="missing_required_parameter"),
    "wrong_type": Wording("Invalid type for '{path}': expected {expected}.", code="invalid_type"),
    "wrong_value": Wording("Invalid value: '{value}'. Supported values are: {options}.", code="invalid_value"),
    "too_small": Wording(
        "Invalid '{path}': integer below minimum value. Expected a value >= {minimum}, but got {value} instead.",
        code="integer_below_min_value",
    ),
    "empty": Wording("Invalid '{path}': empty array. Expected an array with minimum length 1.", code="empty_array"),
    "bad_base64": Wording("Invalid '{path}'. Expected a base64-encoded data URL.", code="invalid_value"),
    "bad_image": Wording("You uploaded an unsupported image.", code="invalid_image_format"),
    "bad_pdf": Wording("The file you uploaded is badly formatted or corrupted.", code="invalid_file"),
    "bad_name": Wording("Invalid '{path}': string does not match pattern '{pattern}'.", code="invalid_value"),
    "bad_schema": Wording("Invalid schema for function '{name}': {problem}.", code="invalid_function_parameters"),
    "no_thinking": Wording(
        "Unsupported parameter: '{path}' is not supported with this model.", code="unsupported_parameter"
    ),
    "bad_effort": Wording(
        "Unsupported value: '{value}' is not supported with the '{model}' model. Supported values are: {options}.",
        code="unsupported_value",
    ),
    "no_vision": Wording("Invalid content type. image_url is only supported by certain models."),
    "no_tools": Wording(
        "Unsupported parameter: 'tools' is not supported with this model.", code="unsupported_parameter"
    ),
}


class OpenAIWire(Wire):
    list_route = "/models"

    def listing(self, models: Sequence[Model]) -> Json:
        data = [{"id": model.name, "object": "model", "created": 0, "owned_by": "stand-in"} for model in models]
        return {"object": "list", "data": data}

    def error_body(self, rejection: Rejection, wording: Wording, message: str) -> Json:
        usual = "server_error" if wording.status >= 500 else "invalid_request_error"
        kind = {"quota": "insufficient_quota", "rate_limit": "requests"}.get(rejection.kind, usual)
        return {"error": {"message": message, "type": kind, "param": rejection.path or None, "code": wording.code}}


def usage(reply: Reply, input_name: str, output_name: str) -> Json:
    return {
        f"{input_name}_tokens": reply.input_tokens,
        f"{input_name}_tokens_details": {"cached_tokens": reply.answer.cached_tokens, "cache_write_tokens": 0},
        f"{output_name}_tokens": reply.output_tokens,
        f"{output_name}_tokens_details": {"reasoning_tokens": reply.answer.reasoning_tokens},
        "total_tokens": reply.input_tokens + reply.output_tokens,
    }


def read_function(function: Fields, seen: Seen) -> None:
    name, schema = tool_name(function, NAME_PATTERN), function.get("parameters", dict) or {}
    if schema:
        refuse_schema(_problems(schema, bool(function.get("strict", bool))), name, function.path_to("parameters"))
    seen.tools[name] = schema


def read_format(wanted: Fields, seen: Seen) -> None:
    tool_name(wanted, NAME_PATTERN)
    read_schema(wanted, "schema", seen, _problems(wanted.need("schema", dict), bool(wanted.get("strict", bool))))


def _problems(schema: Json, strict: bool) -> Iterator[str]:
    yield from schema_problems(schema, ("oneOf", "anyOf", "allOf", "enum", "not"))
    for inner in subschemas(schema):
        if inner.get("type") == "array" and "items" not in inner:
            yield "array schema missing items"
        if strict and inner.get("type") == "object":
            if inner.get("additionalProperties") is not False:
                yield "'additionalProperties' is required to be supplied and to be false"
            if any(key not in inner.get("required", ()) for key in inner.get("properties", ())):
                yield "'required' must include every key in properties"


def read_tool_choice(body: Fields, seen: Seen) -> None:
    names_a_tool = isinstance(body.raw.get("tool_choice"), dict)
    choice = "required" if names_a_tool else body.choice("tool_choice", ("none", "auto", "required"), "auto")
    seen.tools_allowed = bool(seen.tools) and choice != "none"


def read_call(holder: Fields) -> Call:
    name, text = tool_name(holder, NAME_PATTERN), holder.need("arguments", str)
    try:
        arguments = json.loads(text)
    except ValueError:
        arguments = None  # the API takes back whatever the model wrote
    return Call(name, arguments if isinstance(arguments, dict) else text)


def read_image(holder: Fields, url_field: str) -> bytes:
    holder.choice("detail", IMAGE_DETAILS, "auto")
    path = holder.path_to(url_field)
    media_type, data = media.decode_data_url(holder.need(url_field, str), path)
    if not media_type.startswith("image/"):
        raise Rejection("bad_image", path=path)
    media.inspect_image(data, path)
    return data


def read_file(holder: Fields, accepted_prefixes: tuple[str, ...]) -> bytes:
    holder.need("filename", str)
    path = holder.path_to("file_data")
    media_type, data = media.decode_data_url(holder.need("file_data", str), path)
    if not media_type.startswith(accepted_prefixes):
        raise invalid(f"Invalid file data: '{path}' has unsupported MIME type '{media_type}'.", path)
    if media_type == media.PDF:
        media.check_pdf(data, path)
    return data
