"""Gemini CLI, and the API that it speaks."""

import json

from tests.full import programs
from tests.full.agents import Agent
from tests.full.isolation import ADDRESS
from tests.full.model import Call, Stream


def generate_content(path, request, turn):
    match turn() if request.get("tools") else "OK":
        case Call(tool, arguments):
            part = {"functionCall": {"name": tool, "args": arguments}}
        case text:
            part = {"text": text}
    answer = {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
    return Stream([answer]) if "stream" in path else answer


class Gemini(Agent):
    name, program = "gemini", "gemini"
    api = staticmethod(generate_content)

    def __init__(self, box):
        """Leaves what its first start does: the way to sign in, and a trusted folder."""
        super().__init__(box)
        (home := box.home / ".gemini").mkdir(exist_ok=True)
        settings = json.loads(file.read_text()) if (file := home / "settings.json").exists() else {}
        file.write_text(json.dumps(settings | {"security": {"auth": {"selectedType": "gemini-api-key"}}}, indent=2))
        (home / "trustedFolders.json").write_text(json.dumps({str(box.folder): "TRUST_FOLDER"}))

    @property
    def env(self):
        return {"GOOGLE_GEMINI_BASE_URL": ADDRESS, "GEMINI_API_KEY": "not-a-key"}

    def command(self, prompt):
        return [programs.client(self.program), "--model", "gemini-2.5-flash", "--yolo", "--prompt", prompt]

    def shell(self, line):
        return Call("run_shell_command", {"command": line})

    def tool(self, name, **arguments):
        return Call(f"mcp_cortex_{name}", arguments)
