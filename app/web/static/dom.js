// Build elements. A string child always becomes text, so no title or id can be read as markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const byId = (id) => document.getElementById(id);

export const percent = (share, digits = 0) =>
  share == null ? "–" : `${(100 * share).toFixed(digits)}%`;

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** What a report's model was trained on. */
export function learnedFrom({ dataset: { name, ratings, events }, borrowed }) {
  const own = [ratings && counted(ratings, "rating"), events && counted(events, "event")].filter(Boolean).join(" and ");
  return [own && `${own} in ${name}`, borrowed?.source].filter(Boolean).join(", and from ");
}

/** Put a message, or an Error's, into a status line. */
export function tell(line, message) {
  line.classList.toggle("error", message instanceof Error);
  line.textContent = message.message ?? message;
}

export const syntheticBanner = () =>
  html(
    "p",
    { class: "banner" },
    html("strong", {}, "Synthetic sample. "),
    "The films are real, but the viewers are generated, so figures here prove nothing.",
  );
