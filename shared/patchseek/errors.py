"""Errors whose message is meant for the user."""


class PatchseekError(Exception):
    """Shown as it is, without a traceback."""


class PluginError(PatchseekError):
    """A plugin is missing, misconfigured or broke its contract."""


class UnreadableImageError(PatchseekError):
    """A file cannot be turned into a picture. The message is the reason."""
