import { useEffect, useState } from "react";
import type { Cart, Product } from "../server/api";
import { Checkout } from "./Checkout";
import { call } from "./lib";
import { Basket, Delivery, Products } from "./Pages";
import { Link, usePath } from "./router";

export default function App() {
  const path = usePath();
  const [products, setProducts] = useState<Product[]>([]);
  const [cart, setCart] = useState<Cart>();
  const [error, setError] = useState<Error>();
  useEffect(() => {
    call<Product[]>("GET", "/products").then(setProducts, setError);
    call<Cart>("GET", "/cart").then(setCart, setError);
  }, []);
  function change(method: string, id: string) {
    setError(undefined);
    call<Cart>(method, `/cart/items/${id}`).then(setCart, setError);
  }

  function page() {
    if (!cart) return <p>Loading…</p>;
    if (path === "/") return <Products products={products} add={(id) => change("POST", id)} />;
    if (path === "/cart") return <Basket cart={cart} remove={(id) => change("DELETE", id)} />;
    if (path === "/checkout") return <Checkout cart={cart} onOrder={setCart} />;
    if (path === "/delivery") return <Delivery />;
    if (path === "/returns") return <p>Send unopened tea back within 30 days for a refund.</p>;
    return <p>Page not found.</p>;
  }

  return (
    <main className="mx-auto max-w-2xl space-y-4 p-4">
      <nav className="flex flex-wrap items-center gap-4">
        <h1 className="mr-auto text-2xl font-semibold">Leaf and Pot</h1>
        <Link to="/">Teas</Link>
        <Link to="/cart">Cart ({cart?.lines.reduce((sum, line) => sum + line.count, 0) ?? 0})</Link>
      </nav>
      {error && <p role="alert">{error.message}</p>}
      {page()}
      <footer className="flex flex-wrap gap-4 border-t">
        <Link to="/delivery">Delivery</Link>
        <Link to="/returns">Returns</Link>
      </footer>
    </main>
  );
}
