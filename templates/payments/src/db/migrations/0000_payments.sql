CREATE TABLE "payments" (
	"id" text PRIMARY KEY NOT NULL,
	"created_at" timestamp with time zone DEFAULT now() NOT NULL,
	"product" text NOT NULL,
	"reference" text NOT NULL,
	"description" text NOT NULL,
	"email" text,
	"amount" integer NOT NULL,
	"refunded" integer DEFAULT 0 NOT NULL,
	"currency" text NOT NULL,
	"every" text,
	"status" text NOT NULL,
	"mode" text NOT NULL,
	"return_to" text NOT NULL,
	"stripe_session" text,
	"stripe_payment" text,
	CONSTRAINT "payments_stripe_session_unique" UNIQUE("stripe_session"),
	CONSTRAINT "payments_stripe_payment_unique" UNIQUE("stripe_payment")
);
CREATE TABLE "payment_subscriptions" (
	"id" text PRIMARY KEY NOT NULL REFERENCES "payments" ON DELETE cascade,
	"is_active" boolean NOT NULL,
	"period_end" timestamp with time zone NOT NULL,
	"is_cancelled" boolean NOT NULL,
	"stripe_subscription" text,
	CONSTRAINT "payment_subscriptions_stripe_subscription_unique" UNIQUE("stripe_subscription")
);
CREATE INDEX "payments_reference" ON "payments" ("product", "reference");
CREATE UNIQUE INDEX "payments_one_open" ON "payments" ("product", "reference") WHERE status = 'open';
