// `toast("Saved")`, `toast.error(message)`, or `toast("Deleted", { action: { label: "Undo", onClick } })`.
import { createRoot } from "react-dom/client";
import { Toaster } from "sonner";
import "./kit.css";

export { toast } from "sonner";

// Importing this file is all the setting up that toasts need.
const box = document.body.appendChild(document.createElement("div"));
createRoot(box).render(<Toaster position="bottom-center" toastOptions={{ unstyled: true, className: "kit-toast" }} />);
