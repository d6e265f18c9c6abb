"""Key sentences inside a server of your own.

uvicorn --app-dir examples own_server:app
"""

from fastapi import FastAPI, HTTPException
from pydantic import BaseModel, Field

from kse_edge import Extractor

extractor = Extractor.load()  # once: all threads share it
app = FastAPI()


class Ticket(BaseModel):
    description: str = Field(max_length=20_000)


@app.post("/tickets/preview")
def preview(ticket: Ticket) -> dict[str, list[str]]:
    """A plain `def`, so FastAPI runs it in a thread and the event loop stays free."""
    try:
        sentences = extractor.extract(ticket.description, top_k=2, order="document")
    except ValueError as error:
        raise HTTPException(422, str(error)) from error
    return {"preview": [sentence.text for sentence in sentences]}
