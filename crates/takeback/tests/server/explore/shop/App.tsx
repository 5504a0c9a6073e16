import { useState } from "react";

const post = (path: string) => fetch(path, { method: "POST" });

function Cart() {
  const [isOpen, setIsOpen] = useState(false);
  const [note, setNote] = useState("");
  const total = 3;
  const order = async () => setNote((await post("/api/orders")).ok ? "Ordered" : "Try again");
  return (
    <>
      <h1>Cart</h1>
      <p>Total: {total}</p>
      <img alt="" src="http://127.0.0.1:1/cart.png" />
      <button type="button" onClick={() => setIsOpen(true)}>
        Check out
      </button>
      {isOpen && (
        <form action={order}>
          <input aria-label="Email" type="email" required />
          <button type="submit">Order</button>
        </form>
      )}
      <p>{note}</p>
    </>
  );
}

function Help() {
  const [answer, setAnswer] = useState("");
  const look = async () => setAnswer((await fetch("/api/orders/7")).ok ? "Found" : "No such order");
  const tell = async () => setAnswer((await post("/api/tell")).ok ? "Told" : "Not told");
  // Were it not held back, the browser would load this address, and the page would throw.
  const rate = () =>
    fetch(`//localhost:${location.port}`, { method: "POST", mode: "no-cors" }).then(
      () => setTimeout(() => JSON.parse("sent")),
      () => setAnswer("Not rated"),
    );
  return (
    <>
      <h1>Help</h1>
      <p>NaN is no price.</p>
      <p>
        <button type="button" onClick={look}>
          Track
        </button>
      </p>
      <p>
        <button type="button" onClick={tell}>
          Tell us
        </button>
      </p>
      <p>
        <button type="button" onClick={() => navigator.clipboard.writeText("shop")}>
          Copy
        </button>
      </p>
      <p>
        <button type="button" onClick={rate}>
          Rate us
        </button>
      </p>
      <p>{answer}</p>
    </>
  );
}

export default function App() {
  const pages: Record<string, React.ReactNode> = { "/cart": <Cart />, "/help": <Help /> };
  return (
    <>
      <nav>
        <a href="/cart">Cart</a> <a href="/help">Help</a>
      </nav>
      <main>{pages[location.pathname] ?? <h1>Shop</h1>}</main>
    </>
  );
}
