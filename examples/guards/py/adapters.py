import rates

band = rates.merge_rates
refreshing = rates.refresh
publication = rates.may_publish


def grounding(claim, retrieved):
    return rates.is_grounded(claim["name"], claim.get("value"), claim.get("url"), retrieved)


def spend(job, call):
    rates.summarize(job["items"], call, key=job["key"], quota=job["quota"], remaining=job["remaining"])
