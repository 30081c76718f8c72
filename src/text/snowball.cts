// Building a stemmer's tables takes a millisecond, and most runs need none. Only CommonJS loads on demand without waiting.

type Library = { stemmer(word: string): string };
const onDemand = (load: () => unknown) => {
  let library: Library | undefined;
  return (word: string): string => {
    library ??= load() as Library;
    return library.stemmer(word);
  };
};

export = {
  arabic: onDemand(() => require("@orama/stemmers/arabic")),
  finnish: onDemand(() => require("@orama/stemmers/finnish")),
  french: onDemand(() => require("@orama/stemmers/french")),
  german: onDemand(() => require("@orama/stemmers/german")),
  greek: onDemand(() => require("@orama/stemmers/greek")),
  hungarian: onDemand(() => require("@orama/stemmers/hungarian")),
  hindi: onDemand(() => require("@orama/stemmers/indian")),
  italian: onDemand(() => require("@orama/stemmers/italian")),
  russian: onDemand(() => require("@orama/stemmers/russian")),
  spanish: onDemand(() => require("@orama/stemmers/spanish")),
  swedish: onDemand(() => require("@orama/stemmers/swedish")),
  turkish: onDemand(() => require("@orama/stemmers/turkish")),
  ukrainian: onDemand(() => require("@orama/stemmers/ukrainian")),
};
