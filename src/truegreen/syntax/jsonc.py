"""JSON with comments and trailing commas, as in tsconfig.json and deno.jsonc."""

import rapidjson


def parse_jsonc(data: bytes) -> object:
    """Accept a byte order mark. Raise ValueError for anything malformed."""
    mode = rapidjson.PM_COMMENTS | rapidjson.PM_TRAILING_COMMAS
    try:
        return rapidjson.loads(data.decode("utf-8-sig"), parse_mode=mode)
    except RecursionError as error:
        raise ValueError("nested too deeply") from error
