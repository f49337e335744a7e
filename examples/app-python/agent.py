import json
import os
import smtplib
from datetime import datetime, timezone
from email.message import EmailMessage

import stripe
from openai import OpenAI
from sqlalchemy import select

from models import Session, Ticket

openai = OpenAI()
stripe.api_key = os.environ["STRIPE_SECRET_KEY"]
stripe.api_base = os.getenv("STRIPE_API_BASE", stripe.api_base)

INSTRUCTIONS = "You run the box office of a concert hall. A cancelled ticket is refunded in full, and in cents."


def send_receipt(to, concert):
    message = EmailMessage()
    message["From"], message["To"] = "boxoffice@example.com", to
    message["Subject"] = f"Your ticket for {concert} is cancelled"
    message.set_content("The refund will reach your card within five days.")
    with smtplib.SMTP(os.getenv("MAIL_SERVER", "localhost"), int(os.getenv("MAIL_PORT", "587"))) as smtp:
        smtp.starttls()
        smtp.login("boxoffice", os.getenv("MAIL_PASSWORD", ""))
        smtp.send_message(message)


def find_tickets(tasks, email):
    with Session() as session:
        tickets = session.scalars(select(Ticket).where(Ticket.email == email, Ticket.cancelled_at.is_(None)))
        return [{"id": ticket.id, "concert": ticket.concert, "price": str(ticket.price)} for ticket in tickets]


def cancel_ticket(tasks, ticket_id, refund_cents):
    with Session.begin() as session:
        ticket = session.get_one(Ticket, ticket_id)
        refund = stripe.Refund.create(payment_intent=ticket.payment_intent, amount=refund_cents)
        ticket.cancelled_at = datetime.now(timezone.utc)
        tasks.add_task(send_receipt, ticket.email, ticket.concert)
        return {"refund": refund.status}


def definition(tool, description, **fields):
    properties = {name: {"type": kind} for name, kind in fields.items()}
    parameters = {"type": "object", "properties": properties, "required": list(fields)}
    return {"type": "function", "function": {"name": tool.__name__, "description": description, "parameters": parameters}}


TOOLS = {"find_tickets": find_tickets, "cancel_ticket": cancel_ticket}
DEFINITIONS = [
    definition(find_tickets, "List a customer's tickets.", email="string"),
    definition(cancel_ticket, "Cancel a ticket, and refund it.", ticket_id="integer", refund_cents="integer"),
]


def answer(history, text, tasks):
    history.append({"role": "user", "content": text})
    while True:
        messages = [{"role": "system", "content": INSTRUCTIONS}, *history]
        completion = openai.chat.completions.create(model=os.getenv("MODEL", "gpt-5"), messages=messages, tools=DEFINITIONS)
        message = completion.choices[0].message
        history.append(message)
        if not message.tool_calls:
            return message.content
        for call in message.tool_calls:
            result = TOOLS[call.function.name](tasks, **json.loads(call.function.arguments))
            history.append({"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)})
