from shop.labels import label


def test_cents_have_two_digits():
    assert label(1505) == "$15.05"
