import { Amphora } from "lucide-react";
import { useState } from "react";
import { BrowserRouter, Link, Route, Routes } from "react-router";
import { Bar, BarChart, XAxis } from "recharts";
import { AccountMenu } from "./kit/accounts/AccountMenu";
import { SignedIn } from "./kit/accounts/SignedIn";
import { useUser } from "./kit/accounts/user";
import { send } from "./kit/api";
import { Button } from "./kit/Button";
import { Dialog } from "./kit/Dialog";
import { Form } from "./kit/Form";
import { Field } from "./kit/fields";
import { useLive } from "./kit/live";
import { Empty, Loading } from "./kit/notices";
import { Table } from "./kit/Table";
import { Tabs } from "./kit/Tabs";
import { toast } from "./kit/toast";

type Class = { id: number; title: string; photo: string | null; booked: number };

function Classes() {
  const [{ data }, user] = [useLive<Class[]>("/api/classes"), useUser()];
  if (!data) return <Loading />;
  if (data.length === 0) return <Empty icon={Amphora} title="No classes yet" />;
  const book = (id: number) => send("POST", `/api/classes/${id}/bookings`).then(() => toast("Your seat is saved"));
  return data.map(({ id, title, photo, booked }) => (
    <article key={id} className="space-y-3 rounded-card border bg-surface p-4">
      {photo && <img alt={title} src={`/api/files/${photo}?width=200`} className="rounded-card" />}
      <h2 className="text-lg font-semibold">{`${title}: ${booked} booked`}</h2>
      <Button look="primary" disabled={!user} onClick={() => book(id)}>
        Book
      </Button>
    </article>
  ));
}

function Admin() {
  const { data = [] } = useLive<Class[]>("/api/classes");
  const [pictured, setPictured] = useState<number>();
  const upload = (_: unknown, form: FormData) =>
    send("POST", `/api/classes/${pictured}/photo`, form).then(() => setPictured(undefined));
  const columns = [
    { title: "Class", cell: (row: Class) => row.title },
    { title: "Booked", cell: (row: Class) => row.booked, isNumber: true },
    { title: "Picture", cell: (row: Class) => <Button onClick={() => setPictured(row.id)}>Choose</Button> },
  ];
  const chart = (
    <BarChart responsive data={data} className="h-48 w-full">
      <XAxis dataKey="title" />
      <Bar dataKey="booked" fill="var(--color-accent)" />
    </BarChart>
  );
  const table = <Table label="Classes" rows={data} columns={columns} />;
  return (
    <>
      <Form action="Add the class" onSubmit={(values) => send("POST", "/api/classes", values)}>
        <Field label="Title" name="title" required />
      </Form>
      <Tabs
        label="Bookings"
        tabs={[
          ["List", table],
          ["Chart", chart],
        ]}
      />
      {pictured && (
        <Dialog title="A picture of the class" onClose={() => setPictured(undefined)}>
          <Form action="Upload" onSubmit={upload}>
            <Field label="Photo" name="file" type="file" required />
          </Form>
        </Dialog>
      )}
    </>
  );
}

export default function App() {
  const admin = (
    <SignedIn onlyFor="admin">
      <Admin />
    </SignedIn>
  );
  return (
    <BrowserRouter>
      <header className="mx-auto flex max-w-xl items-center gap-4 p-4">
        <h1 className="mr-auto text-xl font-semibold">
          <Link to="/">Pottery</Link>
        </h1>
        <Link to="/admin">Manage</Link>
        <AccountMenu />
      </header>
      <main className="mx-auto max-w-xl space-y-4 p-4">
        <Routes>
          <Route path="/" element={<Classes />} />
          <Route path="/admin" element={admin} />
        </Routes>
      </main>
    </BrowserRouter>
  );
}
