// Shows the printed drawing as an image, with a button over each group of crashes.
export default function ({ data, parentElement, setTriggerValue }) {
  const frame = parentElement.querySelector(".diagram");
  if (frame.dataset.edition !== data.edition) {  // otherwise the buttons stay, and so does the keyboard's focus
    const image = Object.assign(new Image(), { src: data.image, alt: data.alt });
    const buttons = data.groups.map(({ words, box }) => {
      const button = Object.assign(document.createElement("button"), { type: "button", title: words, ariaLabel: words });
      ["left", "top", "width", "height"].forEach((side, i) => { button.style[side] = `${100 * box[i]}%`; });
      return button;
    });
    frame.replaceChildren(image, ...buttons);
    frame.dataset.edition = data.edition;
  }
  frame.querySelectorAll("button").forEach((button, i) => {
    button.onclick = () => setTriggerValue("group", `${data.edition}:${i}`);
  });
}
