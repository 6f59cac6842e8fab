"""This package's readers, most specific first."""

from ..records import Reader
from . import discord, mail, slack, slack_directory, telegram, whatsapp

READERS: tuple[Reader, ...] = (
    slack_directory.READER,
    slack.READER,
    discord.READER,
    telegram.READER,
    mail.MBOX_READER,
    mail.EML_READER,
    whatsapp.READER,
)
