import unittest

from prices import discounted


class Discounts(unittest.TestCase):
    def test_a_discount_is_a_percentage(self):
        self.assertEqual(discounted(50, 10), 45)
