import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";

const plugins = [remarkGfm];

const components: Components = {
  // Loading an image would let the model send what it has read to any address.
  img: ({ alt }) => <span className="text-muted">[{alt || "image"}]</span>,
  // A relative link is a path in the app's source, which would lead into the builder.
  a: ({ href, children }) =>
    href && /^(https?:\/\/|mailto:)/i.test(href) ? (
      <a href={href} target="_blank" rel="noreferrer" className="link">
        {children}
      </a>
    ) : (
      children
    ),
};

/** The model's words. HTML in them is shown as text. */
export default function Markdown({ text }: { text: string }) {
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={plugins} components={components}>
        {text}
      </ReactMarkdown>
    </div>
  );
}
