// A row of tabs that the arrow keys move along.

interface Props {
  label: string;
  names: string[];
  chosen: number;
  onChoose(place: number): void;
}

export function Tabs({ label, names, chosen, onChoose }: Props) {
  const move = ({ key, currentTarget }: KeyboardEvent) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (!step) return;
    const place = (chosen + step + names.length) % names.length;
    onChoose(place);
    ((currentTarget as Element).children[place] as HTMLElement).focus();
  };
  return (
    <div class="result-tabs" role="tablist" aria-label={label} onKeyDown={move}>
      {names.map((name, place) => (
        <button
          key={name}
          type="button"
          role="tab"
          aria-selected={place === chosen}
          tabIndex={place === chosen ? 0 : -1}
          onClick={() => onChoose(place)}
        >
          {name}
        </button>
      ))}
    </div>
  );
}
