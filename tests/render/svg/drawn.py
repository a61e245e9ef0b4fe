"""Reads pictures back."""

from xml.etree import ElementTree

import symprob
from symprob.pictures import pictures_for

PATIENT = symprob.Limits(timeout=600)


def model_of(facts):
    return symprob.Model(facts, limits=PATIENT)


def pictures(facts, question):
    model = model_of(facts)
    return {picture.kind: picture.svg for picture in pictures_for(model, model.ask(question))}


def elements(svg, tag):
    return list(ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}" + tag))


def texts(svg):
    return [element.text for element in elements(svg, "text")]
