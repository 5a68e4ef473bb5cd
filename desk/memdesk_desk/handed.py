"""Remembers which prompts a desk has returned to its caller in this process. It does no I/O."""

from memdesk_desk import prompt, thinking
from memdesk_desk.state import Head, State

_KEPT = 4


class Handed:
    """The latest prompts that a desk returned, so that thinking can be bound to the one it answers.

    The desk may change while the model is answering, so its state when the reply comes will not do. A state
    is never changed in place, so recording one needs no copy.
    """

    def __init__(self) -> None:
        self._prompts: list[tuple[State, str]] = []

    def note(self, state: State, tools: str) -> None:
        earlier = [each for each in self._for(state.head) if each[0] is not state or each[1] != tools]
        self._prompts = [*earlier[:_KEPT], (state, tools)]

    def sent(self, head: Head) -> tuple[str | None, str]:
        """The digest of the prompt that was returned for this chat, or None, and the digest of its tools.

        If two prompts differ, either may have been sent. The digest is then `UNKNOWN`, so the reply's
        thinking is left out, which is always valid.
        """
        if not (prompts := self._for(head)):
            return None, head.tools
        digests = {prompt.digest_of(state, tools) for state, tools in prompts}
        return digests.pop() if len(digests) == 1 else thinking.UNKNOWN, prompts[-1][1]

    def _for(self, head: Head) -> list[tuple[State, str]]:
        chat = head.born, head.chain
        return [each for each in self._prompts if (each[0].head.born, each[0].head.chain) == chat]
