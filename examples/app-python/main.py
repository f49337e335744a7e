from collections import defaultdict

from dotenv import load_dotenv
from fastapi import BackgroundTasks, FastAPI
from pydantic import BaseModel

load_dotenv()

from agent import answer  # noqa: E402

app = FastAPI()
threads = defaultdict(list)


class Message(BaseModel):
    text: str


@app.post("/threads/{thread}/messages")
def post_message(thread: str, message: Message, tasks: BackgroundTasks):
    return {"reply": answer(threads[thread], message.text, tasks)}
