// What people have paid. Read these tables as you like, but leave writing to server/services/payments.
import { sql } from "drizzle-orm";
import { boolean, index, integer, pgTable, text, timestamp, uniqueIndex } from "drizzle-orm/pg-core";

/** Who takes the money: the app's own test checkout, Stripe with a test key, or Stripe for real. */
export type Mode = "pretend" | "test" | "live";

const time = (name: string) => timestamp(name, { withTimezone: true });

/** A row for each checkout, and for each renewal of a subscription. */
export const payments = pgTable(
  "payments",
  {
    id: text("id").primaryKey(),
    createdAt: time("created_at").notNull().defaultNow(),
    /** The name that was given to `sell`. */
    product: text("product").notNull(),
    /** What is paid for, such as a booking's id. */
    reference: text("reference").notNull(),
    description: text("description").notNull(),
    email: text("email"),
    amount: integer("amount").notNull(),
    refunded: integer("refunded").notNull().default(0),
    currency: text("currency").notNull(),
    every: text("every").$type<"week" | "month" | "year">(),
    /** `pending` is a payment that was made but takes days to arrive, such as a bank debit. */
    status: text("status").$type<"open" | "pending" | "paid" | "abandoned">().notNull(),
    mode: text("mode").$type<Mode>().notNull(),
    returnTo: text("return_to").notNull(),
    stripeSession: text("stripe_session").unique(),
    stripePayment: text("stripe_payment").unique(),
  },
  (table) => [
    index("payments_reference").on(table.product, table.reference),
    uniqueIndex("payments_one_open").on(table.product, table.reference).where(sql`status = 'open'`),
  ],
);

export const subscriptions = pgTable("payment_subscriptions", {
  /** The id of the payment that began it. */
  id: text("id")
    .primaryKey()
    .references(() => payments.id, { onDelete: "cascade" }),
  isActive: boolean("is_active").notNull(),
  /** It renews at this time or, if it was cancelled, ends. */
  periodEnd: time("period_end").notNull(),
  isCancelled: boolean("is_cancelled").notNull(),
  stripeSubscription: text("stripe_subscription").unique(),
});

export type Payment = typeof payments.$inferSelect;
export type Subscription = typeof subscriptions.$inferSelect;
