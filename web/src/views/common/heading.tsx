import type { ComponentChildren } from "preact";

interface Props {
  title: ComponentChildren;
  about: ComponentChildren;
  children?: ComponentChildren;
}

/** The top of a page, with its controls beside it. */
export function Heading({ title, about, children }: Props) {
  return (
    <div class="heading">
      <div>
        <h1>{title}</h1>
        <p>{about}</p>
      </div>
      {children}
    </div>
  );
}
