"""Writes controls, and reads what became of them."""

import json


def control(name, file, replace, with_, caught_by, **more):
    names = [caught_by] if isinstance(caught_by, str) else caught_by
    keys = {"file": file, "replace": replace, "with": with_, "caught_by": names, **more}
    return f"[controls.{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())


def controls(project, *arguments, expect):
    result = project.truegreen("controls", "--format", "json", *arguments)
    assert result.code == expect, project.truegreen("show").text + result.err
    return result


def by_name(result):
    return {entry["name"]: entry for entry in result.json["controls"]}


def outcomes(result):
    return {name: entry["outcome"] for name, entry in by_name(result).items()}


def actions(result):
    return {name: entry["action"] for name, entry in by_name(result).items()}


def said(result, name):
    entry = by_name(result)[name]
    return " ".join([*(one["detail"] for one in entry["reactions"]), *(one["message"] for one in entry["diagnostics"])])


def named_for_outcome(result):
    """Each control's name starts with the outcome that it must have."""
    wrong = {name: (found, said(result, name)) for name, found in outcomes(result).items() if found not in name}
    assert not wrong, wrong
