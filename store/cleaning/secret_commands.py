"""Passwords that are given to a program on its command line."""

import re
from collections.abc import Iterator

from .secret_spans import VALUE, Span, value_at
from .secret_values import Tie, Verdict, judge, looks_chosen

# What comes before the value, for each program that takes a password on its command line.
_ARGUMENTS = r"\b(?:[^\n|;&]|\\\n){0,200}? "
_COMMANDS = {
    "sshpass": r" +-p ?",
    "mysql": r"\w*" + _ARGUMENTS + r"-p(?! )",
    "mariadb": r"[\w-]*" + _ARGUMENTS + r"-p(?! )",
    "curl": _ARGUMENTS + r"(?:-u|--(?:proxy-)?user)[ =]?[\"']?[^\s:]+:",
    "redis-cli": _ARGUMENTS + r"(?:-a|AUTH) ",
    "login": _ARGUMENTS + r"-p ",
    "mongo": r"\w*" + _ARGUMENTS + r"-p ",
    "mosquitto_": r"\w+" + _ARGUMENTS + r"-P ",
    "ldap": r"\w+" + _ARGUMENTS + r"-w ",
    "smbclient": _ARGUMENTS + r"-U ?[\"']?[^\s%]+%",
    "ipmitool": _ARGUMENTS + r"-P ",
    "sqlcmd": _ARGUMENTS + r"-P ",
    "sqlplus": r" +\w+/",
    "zip": _ARGUMENTS + r"-P ",
    "7z": r"\w?" + _ARGUMENTS + r"-p(?! )",
    "rar": _ARGUMENTS + r"-h?p(?! )",
    "lftp": _ARGUMENTS + r"-u [\"']?[^\s,]+,",
    "plink": _ARGUMENTS + r"-pw ",
    "htpasswd": r" -\w*b\w* (?:-\w+ )*(?:[/.~]\S+ )?\S+ ",
    "keytool": _ARGUMENTS + r"-\w*(?:store|key)pass ",
    "net use": _ARGUMENTS + r"/user:\S+ ",
    "identified": r"(?i: (?:with \w+ )?by) (?=['\"])",
    "add_user": r" \S+ ",
    "change_password": r" \S+ ",
    "convertto-securestring": r" (?:-String )?",
    "nmcli": _ARGUMENTS + r"password ",
    "wget": _ARGUMENTS + r"--(?:http-|ftp-)?password[= ]",
    "xfreerdp": _ARGUMENTS + r"/p:",
    "cqlsh": _ARGUMENTS + r"-p ",
    "cypher-shell": _ARGUMENTS + r"-p ",
    "snmp": r"\w+" + _ARGUMENTS + r"-[AX] ",
    "http -a": r" [\"']?[^\s:]+:",
    "openssl": _ARGUMENTS + r"-k ",
    "> auth": r" (?:\w+ (?=\S))?",
    "sshpass=": "",
    "requirepass": r" ",
}
_COMMAND_PATTERNS = {name: re.compile(rest) for name, rest in _COMMANDS.items()}
_PIPED = re.compile(
    r"""(?:echo|printf) +(?:-n +|["']%s(?:\\n)?["'] +)?["']?(?:\w+:)?(?P<value>[^\s"'|\\]+)(?:\\n)?["']?"""
    r""" *\| *(?:sudo +(?:-k )?-k?S|(?:sudo )?chpasswd|[^\n|]{0,80}--(?:password-)?stdin)"""
)
_HERE_STRING = re.compile(r"sudo +(?:-k )?-k?S [^\n<]{0,120}<<< ?")
SCREEN = "(?i)" + "|".join([*map(re.escape, _COMMANDS), "echo |printf |<<<"]).replace("\\ ", " ")
"""Any text with such a command matches it, in Polars's dialect too."""


def in_commands(text: str, lower: str) -> Iterator[Span]:
    for name, pattern in _COMMAND_PATTERNS.items():
        at = lower.find(name)
        while at >= 0:
            if match := pattern.match(text, at + len(name)):
                # More arguments follow it, and none of them is a word of a sentence.
                value = VALUE.match(text, match.end())
                # With no host before it, ">" is more often Markdown's quotation mark than a prompt.
                may_be_prose = name.startswith(">") and not text[at - 1 : at].strip()
                for span in value_at(text[: value.end() if value else 0], match.end(), "password", Tie.ASSIGNED):
                    is_word = may_be_prose and not looks_chosen(text[span.start : span.end])
                    yield span._replace(is_sure=False) if is_word else span
            at = lower.find(name, at + len(name))
    for here in _HERE_STRING.finditer(text) if "<<<" in text else ():
        yield from value_at(text, here.end(), "password", Tie.ASSIGNED)
    for piped in _PIPED.finditer(text) if "|" in text and ("echo " in lower or "printf " in lower) else ():
        if verdict := judge(piped["value"], "password", Tie.ASSIGNED, True):
            yield Span(*piped.span("value"), "password", verdict is Verdict.SURE)
