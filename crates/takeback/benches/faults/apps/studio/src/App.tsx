import { useEffect, useState } from "react";
import type { User } from "../server/api";
import { notices, useGet } from "./lib";
import { Account, Admin, Bookings, Classes, Prices } from "./Pages";

export default function App() {
  const [user] = useGet<User | null>("/me");
  const [notice, setNotice] = useState("");
  useEffect(() => {
    const show = (event: Event) => setNotice((event as CustomEvent<string>).detail);
    notices.addEventListener("say", show);
    return () => notices.removeEventListener("say", show);
  }, []);
  const pages = [
    { path: "/", title: "Classes", body: <Classes /> },
    { path: "/prices", title: "Prices", body: <Prices /> },
    { path: "/account", title: "Account", body: <Account user={user} /> },
    { path: "/bookings", title: "My bookings", body: <Bookings />, locked: !user },
    { path: "/admin", title: "Admin", body: <Admin />, locked: user?.role !== "admin" },
  ];
  const page = pages.find((p) => p.path === location.pathname);
  return (
    <main className="mx-auto max-w-2xl space-y-4 p-4">
      <nav className="flex flex-wrap items-center gap-x-4">
        <b>Willow Studio</b>
        {pages
          .filter((p) => !p.locked)
          .map((p) => (
            <a key={p.path} href={p.path} className="py-3 text-accent underline">
              {p.title}
            </a>
          ))}
      </nav>
      <h1 className="text-2xl font-semibold">{page?.title ?? "Page not found"}</h1>
      <p role="status">{notice}</p>
      {user === undefined ? <p>Loading…</p> : page?.locked ? <p>Sign in with the right account first.</p> : page?.body}
    </main>
  );
}
