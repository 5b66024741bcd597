"""Ill-treats truegreen in scratch repositories. Run it as `python -m scripts.abuse`."""
