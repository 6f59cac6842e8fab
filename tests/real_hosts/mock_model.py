"""A model on loopback that follows a script, in OpenAI's and Anthropic's streaming protocols."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def first_options(request):
    """The first option of each question in a judge's instructions."""
    for message in request.get("messages", []):
        content = message["content"]
        text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        if questions := text.partition("\nQuestions: ")[2]:
            asked, _ = json.JSONDecoder().raw_decode(questions)
            return {name: next(iter(question["options"])) for name, question in asked.items()}
    return {}


class MockModel(ThreadingHTTPServer):
    """Each step of `script` is a text, a tool's name with its arguments, or a function that returns one of those."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.expect()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def expect(self, *steps):
        self.script, self.requests = list(steps), []
        self.everything = []  # The headers and body of each request, titles and a judge's questions included.

    def step_for(self, request):
        if "You answer questions about a case" in json.dumps(request):
            options = first_options(request) or {"is_right": "yes"}
            answers = {name: {"answer": option, "confidence": 0.95} for name, option in options.items()}
            is_by_tool = any(tool.get("name") == "StructuredOutput" for tool in request.get("tools", []))
            return ("StructuredOutput", answers) if is_by_tool else json.dumps(answers)
        if not request.get("tools"):  # A title or a summary.
            return "A talk about the studio."
        self.requests.append(request)
        step = self.script.pop(0) if self.script else "Done."
        return step() if callable(step) else step

    def seen(self, at=-1):
        return json.dumps(self.requests[at], ensure_ascii=False)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.everything.append((self.headers, request))
        events = anthropic if "/messages" in self.path else responses if "/responses" in self.path else openai
        body = "".join(events(self.server.step_for(request), f"call_{uuid.uuid4().hex[:12]}")).encode()
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def openai(step, call_id):
    if isinstance(step, str):
        delta, reason = {"content": step}, "stop"
    else:
        function = {"name": step[0], "arguments": json.dumps(step[1])}
        delta, reason = (
            {"tool_calls": [{"index": 0, "id": call_id, "type": "function", "function": function}]},
            "tool_calls",
        )
    chunk = {"id": call_id, "object": "chat.completion.chunk", "model": "mock"}
    for choice in ({"delta": {"role": "assistant", **delta}}, {"delta": {}, "finish_reason": reason}):
        yield f"data: {json.dumps(chunk | {'choices': [{'index': 0, **choice}]})}\n\n"
    yield f"data: {json.dumps(chunk | {'choices': [], 'usage': {'prompt_tokens': 900, 'completion_tokens': 9}})}\n\n"
    yield "data: [DONE]\n\n"


def responses(step, call_id):
    if isinstance(step, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    elif isinstance(step[1], str):
        item = {"type": "custom_tool_call", "call_id": call_id, "name": step[0], "input": step[1]}
    else:
        item = {"type": "function_call", "call_id": call_id, "name": step[0], "arguments": json.dumps(step[1])}
    for kind, fields in (
        ("response.created", {"response": {"id": call_id}}),
        ("response.output_item.done", {"item": item | {"id": f"item_{call_id}"}}),
        ("response.completed", {"response": {"id": call_id}}),
    ):
        yield f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


def anthropic(step, call_id):
    if isinstance(step, str):
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    else:
        block = {"type": "tool_use", "id": call_id, "name": step[0], "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(step[1])}, "tool_use"
    usage = {"input_tokens": 900, "output_tokens": 9}
    message = {
        "id": f"msg_{call_id}",
        "type": "message",
        "role": "assistant",
        "model": "mock",
        "content": [],
        "usage": usage,
    }
    for kind, fields in (
        ("message_start", {"message": message}),
        ("content_block_start", {"index": 0, "content_block": block}),
        ("content_block_delta", {"index": 0, "delta": delta}),
        ("content_block_stop", {"index": 0}),
        ("message_delta", {"delta": {"stop_reason": reason}, "usage": usage}),
        ("message_stop", {}),
    ):
        yield f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"
