import { integer, pgTable, serial, text, unique } from "drizzle-orm/pg-core";
import { users } from "./accounts";

export const classes = pgTable("classes", {
  id: serial("id").primaryKey(),
  title: text("title").notNull(),
  photo: text("photo"),
});

export const bookings = pgTable(
  "bookings",
  {
    id: serial("id").primaryKey(),
    classId: integer("class_id")
      .notNull()
      .references(() => classes.id),
    userId: text("user_id")
      .notNull()
      .references(() => users.id, { onDelete: "cascade" }),
  },
  (table) => [unique().on(table.classId, table.userId)],
);
