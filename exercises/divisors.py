"""Divisors: counting by the multiplication principle.

If one choice can be made in a ways, and then another in b ways whatever the
first was, the two together can be made in a * b ways. That is the
multiplication principle. It counts things without listing them.

Every positive integer is a product of primes, in exactly one way:

    360 = 2**3 * 3**2 * 5

A divisor of 360 uses the same primes, none of them more often than 360 does.
To build one, choose how many 2s it has (0, 1, 2 or 3), how many 3s (0, 1 or 2)
and how many 5s (0 or 1). That makes 4 * 3 * 2 = 24 divisors.

To find the primes, try 2, 3, 4, ... and divide each out as often as it goes.
You can stop early: a number that is not prime has a factor no larger than its
square root.

Python's integers are exact at any length. n // p and n % p keep them so, but
n / p makes a float, which holds only about 16 digits.
"""

import math


def prime_factors(n: int) -> dict[int, int]:
    """Return {prime: exponent} for the primes that divide n, all as ints.

    n is from 1 to 10**10, so trying every number up to n is too slow. n may
    also have up to 100 digits, and then has no prime factor above 100: stop as
    soon as nothing is left to divide.

    Not allowed: sympy, networkx.

    >>> prime_factors(360)
    {2: 3, 3: 2, 5: 1}
    >>> prime_factors(1)
    {}
    """
    raise NotImplementedError


def count_divisors(n: int) -> int:
    """Return, as an int, how many positive integers divide n, 1 and n included.

    n is as for prime_factors. Trying or listing the divisors is far too slow,
    even if you stop at the square root.

    Not allowed: sympy, networkx.

    >>> count_divisors(360)
    24
    """
    raise NotImplementedError
