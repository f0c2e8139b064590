"""The service that one would write first: FastAPI, an ORM session and scikit-learn.

It has one movie's classifier only, which spares it loading thousands.
"""

import os

import joblib
import numpy as np
from fastapi import FastAPI
from sqlalchemy import create_engine, select, text
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from benchmarks.peers.empty_service import Answer, Question

app = FastAPI()
engine = create_engine(f"sqlite:///{os.environ['PEER_DATABASE']}", pool_size=40)
classifier = joblib.load(os.environ["PEER_MODEL"])
columns = joblib.load(os.environ["PEER_COLUMNS"])
with engine.connect() as connection:
    movies = connection.execute(text("SELECT movie_key, movie_id FROM movies"))
    column_of = {key: columns[int(movie_id)] for key, movie_id in movies}


class Base(DeclarativeBase):
    pass


class Rating(Base):
    __tablename__ = "ratings"
    user_key: Mapped[int] = mapped_column(primary_key=True)
    movie_key: Mapped[int] = mapped_column(primary_key=True)
    rating: Mapped[float]


@app.post("/predict")
def predict(question: Question) -> Answer:
    stars = np.zeros((1, len(column_of)))
    with Session(engine) as session:
        for rating in session.scalars(select(Rating).where(Rating.user_key == question.user_id)):
            stars[0, column_of[rating.movie_key]] = rating.rating
    probability = classifier.predict_proba(stars)[0, 1]
    return Answer(prediction="like" if probability >= 0.5 else "dislike", probability=probability)
