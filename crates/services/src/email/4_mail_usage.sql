-- What counts against the daily limit on mail. A row outlives its app, so that deleting an app refills nothing.
CREATE TABLE mail_usage (
    user   TEXT NOT NULL, -- whose app it was then
    app    TEXT NOT NULL,
    at     INTEGER NOT NULL,
    copies INTEGER NOT NULL -- negative for the copies that a carrier did not take
) STRICT;
CREATE INDEX mail_usage_of_user ON mail_usage (user, at);

INSERT INTO mail_usage
SELECT user, mails.app, at, max(0, iif(status = 'sent', delivered, copies))
FROM mails
LEFT JOIN live_sides ON live_sides.app = mails.app
JOIN members ON members.app = coalesce(owner, mails.app) AND access = 'own'
WHERE status NOT IN ('held', 'failed') AND at > (unixepoch() - 86400) * 1000;
