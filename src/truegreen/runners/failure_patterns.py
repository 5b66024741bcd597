"""How runtimes and test runners word the failures that are not a test's own objection.

The output of a plain command is searched too, and any runner may hide behind one. So each
pattern holds the wordings of all of them.
"""

import re

# The runner stopped a case or a hook.
TIMED_OUT = re.compile(
    r"""(?mx) ^(?:E\s+)?(?:Error:\ )?(?:
        (?:Test|Hook)\ timed\ out\ in\ \d
        | thrown:\ "Exceeded\ timeout\ of\ \d
        | '?test\ timed\ out\ after\ \d
        | Test\ timeout\ of\ \d+ms\ exceeded
        | Timeout\ of\ \d+ms\ exceeded
        | Failed:\ Timeout\b
        | Timeout\ -\ Async\ callback
        | .*Promise\ resolution\ is\ still\ pending
    )"""
)

# The code itself stopped waiting for something.
GAVE_UP_WAITING = re.compile(r"(?m)^(?:[\w.]*TimeoutError\b|[\w.]+: Timeout \d+ms exceeded)")

# A process, a worker or a browser's page died.
CRASHED = re.compile(
    r"""(?mx)
    ^(?:Error:\ )?(?:process\.exit\ unexpectedly\ called | worker\ process\ exited\ unexpectedly)
    | ^.*:\ (?:
        Page\ crashed | Target\ crashed | Target\ page,\ context\ or\ browser\ has\ been\ closed
    )
    | ^worker\ '\w+'\ crashed
    | \Awas\ killed\ by\x20
    | \Aexited\ with\ status\ (?:12[6-9]|1[3-5]\d)$
    """
)

# A module did not compile, or was not found.
DID_NOT_LOAD = re.compile(
    r"""(?mx) ^(?:E\s+|error:\ (?:Uncaught\ )?)?(?:
        (?:SyntaxError|IndentationError|TabError):(?!.*(?:JSON|regular\ expression|BigInt))
        | (?:ImportError|ModuleNotFoundError):
        | (?:\w*Error(?:\ \[\w+\])?:\ )?(?:
            Cannot\ find\ (?:module|package)\ ["'] | Module\ not\ found\ "
        )
        | Error:\ (?:Failed\ to\ (?:load\ url|resolve\ import|parse\ source)|Transform\ failed)
    )"""
)

# How pytest, jest and vitest, run as a plain command, say that a file did not load, or that
# there was none.
RAN_NOTHING = re.compile(
    r"""(?mx)
    ^!+\ Interrupted:\ \d+\ errors?\ during\ collection
    | ^(?:=+\ )?no\ tests\ ran\ in\ \d
    | ●\ Test\ suite\ failed\ to\ run
    | \ Failed\ Suites\ \d
    | ^No\ (?:tests|test\ files)\ found
    """
)

_TOP_LEVEL_FRAME = re.compile(
    r"""(?mx)
    ^\s*File\ "(?P<python>[^"<\n]+)",\ line\ \d+,\ in\ <module>
    | ^\s*at\ (?:Object\.<anonymous>\ \()?(?P<script>\S+?):\d+:\d+\)?\n
      \s*at\ (?:ModuleJob\.run|Module\._compile)
    """
)
_COMMONJS_FRAME = re.compile(r"at Object\.<anonymous> \((\S+?):\d")
_UNDEFINED_NAME = re.compile(
    r"""(?x)
    (?P<before>[\w$]+)'?\ is\ not\ (?:defined|a\ function|a\ constructor)
    | (?:
        Cannot\ access
        | (?:local|free)\ variable
        | has\ no\ attribute
        | unexpected\ keyword\ argument
    )\ '(?P<after>[\w$]+)'
    """
)
_MARKED_ERROR = re.compile(r"(?m)^E\s+(.*)")
_LONGEST_HEADLINE = 300


def modules_being_imported(output: str) -> list[str]:
    """The files whose top level is in a stack trace of Python or of Node."""
    frames = _TOP_LEVEL_FRAME.finditer(output)
    return [frame["python"] or frame["script"] for frame in frames]


def commonjs_modules_loading(output: str) -> list[str]:
    """The CommonJS files whose top level may be in a stack trace."""
    return _COMMONJS_FRAME.findall(output)


def undefined_names(output: str) -> list[str]:
    """The variables, attributes and keywords that Node or Python says that it could not find."""
    errors = _UNDEFINED_NAME.finditer(output)
    return [error["before"] or error["after"] for error in errors]


def headline(message: str) -> str:
    """The line of a failure's message that says what went wrong.

    That need not be the first: pytest starts with the test's source, and jest with a heading.
    """
    if marked := _MARKED_ERROR.search(message):
        return marked[1][:_LONGEST_HEADLINE]
    for line in map(str.strip, message.split("\n")):
        if line and not line.startswith("●"):
            return line[:_LONGEST_HEADLINE]
    return ""
