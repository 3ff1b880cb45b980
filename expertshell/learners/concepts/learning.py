"""The method `winston`, from a scene file to its rule."""

import os
from dataclasses import replace

from expertshell.files import PathLike
from expertshell.language.loading import TREE_SUFFIXES
from expertshell.learners.concepts.matching import accepts
from expertshell.learners.concepts.scene_rules import model_base
from expertshell.learners.concepts.scenes import Course, read_course
from expertshell.learners.concepts.winston import Log
from expertshell.learners.findings import Findings
from expertshell.model.errors import InputError, LimitError, Span
from expertshell.model.names import fold


def is_scene_file(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and str(source).lower().endswith(TREE_SUFFIXES)


def read_scenes(source: object, target: str | None) -> Course:
    if not is_scene_file(source):
        hint = "Give a .yaml file of scenes. For a concept in a table, use version-space."
        raise InputError("winston learns from scenes, and not from a table", hint)
    course = read_course(str(source))
    if target is not None and fold(str(target)) != fold(course.concept):
        raise InputError("winston takes no target", f"The scenes name it: {course.concept}.")
    return course


def learn_scenes(course: Course, path: PathLike) -> Findings:
    log = Log(replace(course, examples=()))
    for example in course.examples:
        try:
            log = log.after(example)
        except LimitError as error:
            raise error.at(Span(str(path), example.line)) from None
    if log.model is None:
        hint = "The first example with positive: yes becomes the model. Add one."
        line = course.examples[0].line if course.examples else 1
        raise InputError("no scene is a positive example", hint, Span(str(path), line))
    notes = [
        f"The rule {'rejects positive example' if x.positive else 'accepts near miss'} {number}."
        for number, x in enumerate(course.examples, 1)
        if accepts(log.model, x.scene) != x.positive
    ]
    return Findings(model_base(log.model, course), report=log, notes=notes)
