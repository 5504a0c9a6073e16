import { boolean, integer, pgTable, serial, text } from "drizzle-orm/pg-core";

export const users = pgTable("users", {
  id: serial().primaryKey(),
  email: text().notNull().unique(),
  password: text().notNull(),
  token: text().notNull(),
});
export const notes = pgTable("notes", {
  id: serial().primaryKey(),
  ownerId: integer("owner_id").notNull(),
  title: text().notNull(),
  body: text().notNull().default(""),
  pinned: boolean().notNull().default(false),
});
export type Note = typeof notes.$inferSelect;
