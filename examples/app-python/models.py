import os
from datetime import datetime
from decimal import Decimal

from sqlalchemy import DateTime, Numeric, create_engine, make_url
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, sessionmaker

engine = create_engine(make_url(os.environ["DATABASE_URL"]).set(drivername="postgresql+psycopg"))
Session = sessionmaker(engine)


class Base(DeclarativeBase):
    pass


class Ticket(Base):
    __tablename__ = "tickets"

    id: Mapped[int] = mapped_column(primary_key=True)
    email: Mapped[str]
    concert: Mapped[str]
    price: Mapped[Decimal] = mapped_column(Numeric(8, 2))
    payment_intent: Mapped[str]
    cancelled_at: Mapped[datetime | None] = mapped_column(DateTime(timezone=True))


if __name__ == "__main__":
    Base.metadata.create_all(engine)
