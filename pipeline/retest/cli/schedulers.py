"""A command as an entry for each scheduler, with the instruction that goes with it."""

import re
import shlex
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import time
from enum import StrEnum
from pathlib import Path

from retest.errors import RefusalError
from retest.render.text import for_terminal


class Every(StrEnum):
    HOUR = "hour"
    DAY = "day"
    WEEK = "week"


class Scheduler(StrEnum):
    CRON = "cron"
    LAUNCHD = "launchd"
    SYSTEMD = "systemd"
    WINDOWS = "windows"


@dataclass(frozen=True)
class Job:
    study: Path
    command: Sequence[str]
    every: Every
    at: time

    def __post_init__(self) -> None:
        for word in self.command:
            if for_terminal(word) != word or {"\n", "\t"} & set(word):
                raise RefusalError(
                    f"The path {word!r} holds a line break or another character that is not text. Rename it."
                )

    @property
    def log(self) -> Path:
        """Beside the study, since a refused study has no output folder."""
        return self.study.with_name(f"{self.study.stem}-alerts.log")

    @property
    def logging_command(self) -> list[str]:
        """For a scheduler that neither mails nor keeps what a command prints."""
        return [*self.command, "--log", str(self.log)]

    @property
    def name(self) -> str:
        """The checksum tells apart two studies of one name in different folders."""
        stem = re.sub(r"[^A-Za-z0-9]+", "-", self.study.stem).strip("-")[:40] or "study"
        return f"retest-{stem}-{zlib.crc32(bytes(self.study)):08x}"


def cron(job: Job) -> tuple[str, str]:
    when = {
        Every.HOUR: f"{job.at.minute} * * * *",
        Every.DAY: f"{job.at.minute} {job.at.hour} * * *",
        Every.WEEK: f"{job.at.minute} {job.at.hour} * * 1",
    }[job.every]
    # Cron ends the command at a bare %, even in quotes, and reads a backslash with the character after it.
    command = shlex.join(job.command).replace("\\", "\\''").replace("%", "\\%")
    return f"{when} {command}", "Add this line with 'crontab -e'. Cron mails you what needs attention."


def systemd(job: Job) -> tuple[str, str]:
    when = {
        Every.HOUR: f"*-*-* *:{job.at:%M}:00",
        Every.DAY: f"*-*-* {job.at:%H:%M}:00",
        Every.WEEK: f"Mon *-*-* {job.at:%H:%M}:00",
    }[job.every]
    # Variables are expanded in the arguments, and not in the program's path.
    program, *arguments = map(_systemd_word, job.command)
    units = f"""\
# {job.name}.service
[Unit]
Description=Reanalysis by {job.name}

[Service]
Type=oneshot
ExecStart={program} {" ".join(arguments).replace("$", "$$")}

# {job.name}.timer
[Unit]
Description=Run {job.name} every {job.every}

[Timer]
OnCalendar={when}
Persistent=true

[Install]
WantedBy=timers.target"""
    return units, (
        "Save the two files under these names in ~/.config/systemd/user/, then run:\n"
        f"  systemctl --user daemon-reload && systemctl --user enable --now {job.name}.timer\n"
        "To keep it running while you are logged out: loginctl enable-linger"
    )


def windows(job: Job) -> tuple[str, str]:
    when = {
        Every.HOUR: f"-Once -At 00:{job.at:%M} -RepetitionInterval (New-TimeSpan -Hours 1)",
        Every.DAY: f"-Daily -At {job.at:%H:%M}",
        Every.WEEK: f"-Weekly -DaysOfWeek Monday -At {job.at:%H:%M}",
    }[job.every]
    program, *arguments = job.logging_command
    execute, argument = (
        _powershell_text(f'"{program}"'),
        _powershell_text(" ".join(map(_windows_word, arguments))),
    )
    settings = "-StartWhenAvailable -AllowStartIfOnBatteries -DontStopIfGoingOnBatteries"
    script = f"""\
$action = New-ScheduledTaskAction -Execute {execute} -Argument {argument}
$trigger = New-ScheduledTaskTrigger {when}
$settings = New-ScheduledTaskSettingsSet {settings}
Register-ScheduledTask -TaskName {job.name} -Action $action -Trigger $trigger -Settings $settings"""
    return script, (
        "Paste these lines into PowerShell. Task Scheduler shows the exit status as Last Run Result.\n"
        f"What needs attention is added to {job.log}."
    )


def launchd(job: Job) -> tuple[str, str]:
    import plistlib

    when = {
        Every.HOUR: {},
        Every.DAY: {"Hour": job.at.hour},
        Every.WEEK: {"Weekday": 1, "Hour": job.at.hour},
    }[job.every]
    agent = {
        "Label": job.name,
        "ProgramArguments": job.logging_command,
        "StartCalendarInterval": when | {"Minute": job.at.minute},
        # The only trace if Python is gone, or macOS denies it the study's folder.
        "StandardErrorPath": str(Path.home() / "Library" / "Logs" / f"{job.name}.log"),
    }
    file = f"~/Library/LaunchAgents/{job.name}.plist"
    return plistlib.dumps(agent).decode().strip().encode("ascii", "xmlcharrefreplace").decode(), (
        f"Save this as {file}, then run:\n  launchctl bootstrap gui/$(id -u) {file}\n"
        f"What needs attention is added to {job.log}."
    )


ENTRIES = {
    Scheduler.CRON: cron,
    Scheduler.LAUNCHD: launchd,
    Scheduler.SYSTEMD: systemd,
    Scheduler.WINDOWS: windows,
}


def _systemd_word(word: str) -> str:
    if re.fullmatch(r"[\w./-]+", word):
        return word
    return '"' + re.sub(r'["\\]', r"\\\g<0>", word).replace("%", "%%") + '"'


def _windows_word(word: str) -> str:
    """Task Scheduler expands %NAME% and has no escape. Quotes between the signs leave it no name to find."""
    if re.fullmatch(r"[\w-]+", word):
        return word
    parts = (re.sub(r'(\\*)("|$)', lambda m: m[1] * 2 + (m[2] and '\\"'), part) for part in word.split("%"))
    return "%".join(part and f'"{part}"' for part in parts)


def _powershell_text(text: str) -> str:
    """PowerShell takes typographic quotes for plain ones."""
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"
