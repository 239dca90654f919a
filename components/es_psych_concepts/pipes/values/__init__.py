"""The scores, measurements, doses and dates that go with mentions."""
