from shop.prices import discounted


def test_a_discount_lowers_the_price():
    assert discounted(2000, 25) == 1500
