"""The headers of the messages that facetstream itself writes."""

# "<source topic id>:<partition> <rising number>". A number that is no higher than the last is a repeat.
ORIGIN = "facetstream-origin"
# The key and `session_id` name a visitor, whose session is cut where the event is counted.
VISITOR = "facetstream-visitor"
# Not an event: the session or, beside VISITOR, the visitor that the key names is to be deleted.
DELETE = "facetstream-delete"
# On the catalogue topic, from `catalog push`: when it ran, and what it remembers of the accepted feeds.
FEEDS = "facetstream-feeds"
