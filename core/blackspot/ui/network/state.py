"""The network that a user is working on, kept in their session, one for each dataset."""

from dataclasses import dataclass, field

import streamlit as st

from blackspot.counting.coded import CodedTable
from blackspot.errors import BlackspotError
from blackspot.network.questions import Question, codes_given, column_of, first_question
from blackspot.network.settings import Method, NetworkSettings
from blackspot.records.fields import Level


@dataclass
class Work:
    """None stands for the default. `trail` is the questions so far, the current one last."""

    level: Level = "crash"
    settings: NetworkSettings | None = None
    method: Method | None = None
    trail: list[Question] = field(default_factory=list)

    def question(self, table: CodedTable) -> Question:
        """The trail starts again if the filter or the variables have left its last question without meaning."""
        try:
            for question in self.trail:
                codes_given(table, question.given)
                for name in question.ask:
                    column_of(table, name)
        except BlackspotError:
            self.trail = []
            st.toast("The question was started again, since these records lack one of its values.")
        self.trail = self.trail or [first_question(table)]
        return self.trail[-1]

    def ask(self, question: Question) -> None:
        if question != self.trail[-1]:
            self.trail.append(question)

    def back_to(self, step: int) -> None:
        del self.trail[step + 1 :]


def work_on(dataset: str) -> Work:
    return st.session_state.setdefault(f"network:{dataset}", Work())
