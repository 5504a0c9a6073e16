// The tables, written with drizzle-orm/pg-core and exported from here.
// After a change, `npm run db:generate` writes its migration, and `npm run db:migrate` applies it.
export {};
