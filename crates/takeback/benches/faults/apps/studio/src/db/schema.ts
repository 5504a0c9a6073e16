import { integer, pgTable, primaryKey, serial, text, timestamp } from "drizzle-orm/pg-core";

export const users = pgTable("users", {
  id: serial().primaryKey(),
  email: text().notNull().unique(),
  password: text().notNull(),
  role: text().notNull().default("member"),
});
export const sessions = pgTable("sessions", {
  token: text().primaryKey(),
  userId: integer("user_id").notNull(),
  expires: timestamp({ withTimezone: true }).notNull(),
});
export const classes = pgTable("classes", {
  id: serial().primaryKey(),
  title: text().notNull(),
  day: text().notNull(),
});
export const bookings = pgTable(
  "bookings",
  { userId: integer("user_id").notNull(), classId: integer("class_id").notNull() },
  (table) => [primaryKey({ columns: [table.userId, table.classId] })],
);
