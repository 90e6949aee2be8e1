/** @type {PageData} */
export const page = JSON.parse(document.getElementById("data")?.textContent ?? "");

const tones = ["plain", "good", "warning", "bad", "faint"];

/** @param {Toned} toned */
export const textIndex = (toned) => Math.floor(toned / tones.length);
/** @param {Toned} toned */
export const textOf = (toned) => page.texts[textIndex(toned)];
/** @param {Toned} toned */
export const toneOf = (toned) => tones[toned % tones.length];
/** @param {number} number */
export const grouped = (number) => number.toLocaleString("en-US");
